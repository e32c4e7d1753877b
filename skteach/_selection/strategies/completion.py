"""The default strategy's steps after its loop: the stop reason, the losses and the last changes."""

import numpy as np

from skteach._selection.learners.reweighted import ReweightedLearner
from skteach._selection.loop import TeachingLoop
from skteach._selection.result import Selection
from skteach._selection.rounds import Round
from skteach._selection.stopping import Budget
from skteach._selection.strategies.batches import BatchChooser
from skteach._selection.target.member import Member, record_losses
from skteach._utils.pipelines import split_pipeline


def complete_converged(
    selection: Selection,
    loop: TeachingLoop,
    members: list[Member],
    chooser: BatchChooser,
    n_required: int,
    budget: Budget,
) -> None:
    """Record the losses, add validation samples if they would help, and prune a reweighted SVM."""
    record_losses(selection, members, loop.rounds)
    result, target_scores = loop.rounds[-1], members[0].scores
    if target_scores.validation_gain:
        batch, fraction = chooser.choose_validation_batch(result)
        # Its validation score is too high to report, but still shows if the batch does harm.
        extended = loop.run_extra_round(selection.learner, np.append(result.indices, batch), result)
        if _is_worst_loss_no_worse(extended, result):
            result, selection.indices = extended, extended.indices
            selection.loss -= fraction * target_scores.validation_gain
    can_prune = (
        hasattr(type(result.model), "generate_essential_masks")
        and len(loop.rounds) < budget.max_iter
    )
    if can_prune and isinstance(selection.learner, ReweightedLearner):
        _prune_selection(selection, result, loop, n_required)


def complete_unconverged(
    selection: Selection,
    result: Round,
    members: list[Member],
    max_samples: int,
    size_limit: int,
) -> None:
    """Record the losses, and select all samples if that is allowed and the set has stopped growing.

    `size_limit` is `max_samples` or a smaller memory limit.
    """
    record_losses(selection, members, [result])
    if selection.stop_reason not in ("nothing_left", "max_samples"):
        return
    if size_limit < len(selection.pool):
        selection.stop_reason = "working_memory" if size_limit < max_samples else "max_samples"
        return
    target_scores = members[0].scores
    measured_loss = selection.loss, selection.loss_std
    selection.select_all(target_scores.carried_losses)
    if target_scores.is_external:  # Even all samples may lose against such a target.
        selection.loss, selection.loss_std = measured_loss


def _prune_selection(
    selection: Selection, result: Round, loop: TeachingLoop, n_required: int
) -> None:
    """Drop the samples that an SVM does not depend on, unless the validation set shows a loss.

    Later samples make many earlier ones redundant. Dropping them changes only what the learner
    derives from its training set, such as ``gamma="scale"``.
    """
    has_transformers = bool(split_pipeline(selection.learner.template)[0])
    is_required = has_transformers & (result.indices < n_required)  # An encoder may need these.
    for is_essential in result.model.generate_essential_masks():
        if 0 < len(indices := result.indices[is_essential | is_required]) < len(result.indices):
            pruned = loop.run_extra_round(selection.learner, indices)
            if _is_no_worse(pruned, result):
                break
    else:
        return
    assert result.losses and pruned.losses
    increases = pruned.losses.values - result.losses.values
    for key, increase in zip(result.losses.names, increases.tolist(), strict=True):
        old = selection.losses[key]
        selection.losses[key] = old._replace(value=old.value + increase)
    selection.indices, selection.loss = pruned.indices, selection.loss + increases[0]
    if not np.isin(pruned.indices, selection.validation_indices).any():
        selection.trial_indices, selection.trial_model = pruned.indices, pruned.model
        selection.rounds.append(pruned)


def _is_worst_loss_no_worse(new: Round, old: Round) -> bool:
    """Return True if no loss exceeds the largest old loss plus its standard error.

    A score that was far within its bound may get worse, as the bias does with most batches.
    """
    assert old.losses
    return bool(
        new.max_loss <= old.losses.weigh(old.losses.values + old.losses.stds).max(initial=0)
    )


def _is_no_worse(new: Round, old: Round) -> bool:
    """Return True if no guarded loss has risen by more than its standard error."""
    assert old.losses and new.losses
    return bool(
        (old.losses.weigh(new.losses.values - old.losses.values - old.losses.stds) <= 0).all()
    )
