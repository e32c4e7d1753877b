"""The algorithm of ``fit`` and ``partial_fit``. ``linear/arrays.py`` defines its terms."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skteach._iterative.convergence import ScoreGap, format_fit_warning, format_stream_warning
from skteach._iterative.learning_rate import (
    NormStatistics,
    compute_learning_rate,
    increase_learning_rate,
)
from skteach._iterative.linear.arrays import Floats, Indices, Matrix, compute_norm, compute_outputs
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.problem import Problem
from skteach._iterative.linear.student import SparseStudent, Student
from skteach._iterative.loop import run_steps
from skteach._iterative.online.summary import StreamSummary
from skteach._iterative.online.update import update_target
from skteach._iterative.stopping import PoolEvaluator, StoppingRule, create_chunk_stopping_rule
from skteach._iterative.target import compute_target, is_fixed_target
from skteach._iterative.teachers.factory import create_teacher
from skteach._iterative.teachers.sampler import CandidateSampler
from skteach._iterative.teachers.sources import (
    ExampleSource,
    PoolSource,
    RandomSource,
    open_scoring_threads,
)
from skteach._iterative.teachers.synthesis import SYNTHETIC_MODES, RescaledSource, SynthesisSource
from skteach._persistence.iterative_state import StreamState, pack_record, unpack_record

# A teacher caps the weight of a step at this multiple of the mean sample weight.
MAX_WEIGHT_OVER_MEAN = 10
# With fewer candidates than this for each example, all of them may have outlying norms.
MIN_CANDIDATES_TO_AVOID_OUTLIERS = 20
# A teacher takes at most max(MIN_STEP_LIMIT, n_samples // SAMPLES_PER_STEP) steps on a chunk.
SAMPLES_PER_STEP = 4
MIN_STEP_LIMIT = 256
# The generator for every pool of one sample, where no draw matters. Seeding a new one is slow.
SINGLE_SAMPLE_RNG = np.random.default_rng(0)


class TeachingResult(NamedTuple):
    """The values of the fitted attributes. A field is None if it does not apply."""

    model: Floats
    target_model: Floats
    learning_rate: float
    distances: Floats
    objectives: Floats
    stop_reason: str
    pool_indices: Indices | None
    step_weights: Floats | None = None
    synthetic_examples: Matrix | None = None
    synthetic_labels: Floats | None = None
    warning: str | None = None  # The message of a ConvergenceWarning.


@np.errstate(over="ignore", invalid="ignore")  # run_steps raises an error on divergence.
def teach_student(
    problem: Problem,
    teacher_features: Features | None,
    model: Floats,
    previous_target: Floats | None,
    state: StreamState,
    *,
    n_previous_steps: int,
    classes: NDArray | None,
    feature_names: NDArray | None,
    teacher_name: str,
    target_param: Any,
    teaching: str,
    eta0: float | str,
    eta_v: float | str,
    batch_size: int,
    max_iter: int,
    tol: float,
    n_candidates: int | str | None,
    radius: float | None,
    n_jobs: int | None,
    verbose: int,
) -> TeachingResult:
    """Find the target, and teach it to a student that starts at `model`.

    `problem` has the pool in the student's features. `teacher_features` is None if the teacher uses
    the same. `previous_target` is None for ``fit``; for ``partial_fit`` it is the target before
    this chunk, initially zero. The entries of `state` are replaced, but no array is modified in
    place. The keyword arguments are the estimator's parameters and attributes.
    """
    X, is_chunk = problem.features.X, previous_target is not None
    has_teacher, is_synthetic = teaching != "random", teaching in SYNTHETIC_MODES
    # In a stream, a teacher that has no useful example can wait for the next chunk.
    require_progress = is_chunk and has_teacher and tol > 0

    # 1. In a stream, compare the student with the target before either is updated.
    if previous_target is not None:
        outputs, target_outputs = compute_outputs(X, model), compute_outputs(X, previous_target)
        score_gap = ScoreGap(*unpack_record("score_gap", state["score_gap"]))
        score_gap = score_gap.add_samples(problem, outputs, target_outputs, state["class_totals"])
        state["score_gap"] = pack_record("score_gap", score_gap)

    # 2. Find the target. partial_fit calls update_target on every chunk if target=None, and on all
    # but the first if target is an unfrozen estimator. Otherwise compute_target returns it.
    is_fixed = is_fixed_target(target_param)
    summary = StreamSummary.from_record(state["summary"]) if state["summary"] else None
    if previous_target is not None and not is_fixed and (target_param is None or summary):
        target_model, target_outputs, summary = update_target(
            summary, previous_target, problem, target_outputs
        )
    else:
        target_model = compute_target(target_param, problem, classes, feature_names)
        target_outputs = compute_outputs(X, target_model)
        summary = None if is_fixed else StreamSummary.from_samples(problem, target_outputs)
    state["summary"] = pack_record("summary", summary) if summary else None

    # 3. Adapt the weights, the batch size, the number of steps and the candidates to the pool.
    norms = NormStatistics(*unpack_record("norm_statistics", state["norm_statistics"]))
    rng = SINGLE_SAMPLE_RNG
    if problem.n_samples > 1:
        rng = np.random.default_rng([state["seed"], norms.n_samples])
    step_problem = _limit_step_weights(problem, teaching)
    if not is_synthetic:
        batch_size = min(batch_size, problem.n_samples)
    if is_chunk:
        max_iter = min(max_iter, problem.n_samples)
    # Until the stream has more samples than features, every sample adds a new direction.
    if require_progress and norms.n_samples + problem.n_samples > X.shape[1]:
        max_iter = min(max_iter, max(MIN_STEP_LIMIT, problem.n_samples // SAMPLES_PER_STEP))
    sampler = CandidateSampler(step_problem, n_candidates, teaching, batch_size, max_iter, rng)

    # 4. Choose the learning rate, and create the student.
    norms = norms.add_samples(step_problem, target_outputs)
    state["norm_statistics"] = pack_record("norm_statistics", norms)
    if eta0 == "auto":
        # A teacher in other features does not know the norms in the student's features.
        knows_norms = has_teacher and teacher_features is None
        has_enough_candidates = sampler.n_drawn >= MIN_CANDIDATES_TO_AVOID_OUTLIERS * batch_size
        difference = model - target_model
        distance = max(compute_norm(target_model), compute_norm(difference))
        eta0 = compute_learning_rate(
            step_problem, norms, distance, knows_norms and has_enough_candidates
        )
        # Larger steps add noise, so they are used only if the student predicts clearly worse than
        # the target, and only by a teacher whose scores reliably identify the harmful steps.
        has_reliable_scores = teaching == "pool" and knows_norms and eta_v == "auto"
        if require_progress and score_gap.is_large and has_reliable_scores:
            eta0 = increase_learning_rate(
                step_problem, eta0, model, difference, outputs, target_outputs, max_iter
            )
    student_class = Student if is_synthetic or isinstance(X, np.ndarray) else SparseStudent
    student = student_class(step_problem, model, target_model, float(eta0))

    with open_scoring_threads(n_jobs, len(problem.labels) * sampler.n_kept) as threads:
        # 5. Create the source of examples.
        source: ExampleSource
        student_copy, state["student_copy"] = state["student_copy"], None
        if teaching == "pool":
            teacher = create_teacher(
                teacher_name,
                step_problem,
                teacher_features,
                target_outputs,
                student.compute_outputs,
                student.learning_rate / batch_size,
                eta_v,
                student_copy,
                rng,
            )
            source = PoolSource(step_problem, student, batch_size, sampler, teacher, threads)
            state["student_copy"] = teacher.student_copy  # The teacher updates it in place.
        elif teaching == "random":
            source = RandomSource(step_problem, student, batch_size, sampler)
        elif teaching == "rescaled":
            source = RescaledSource(step_problem, student, batch_size, sampler, radius)
        else:
            within_span = teaching == "combination"
            source = SynthesisSource(
                step_problem, student, batch_size, sampler, radius, within_span
            )

        # 6. Teach one batch at a time, until the stopping rule or max_iter ends the loop.
        evaluator = PoolEvaluator(problem, rng)
        rule: StoppingRule | None
        if require_progress:
            rule = create_chunk_stopping_rule(
                step_problem, summary, student, evaluator, tol, max_iter, rng
            )
        else:
            rule = StoppingRule(student, evaluator, tol) if tol else None
        model, distances, objectives, stop_reason = run_steps(
            student, source, evaluator, rule, n_previous_steps, max_iter, require_progress, verbose
        )

    # 7. Check for convergence. A stream warns at most once.
    warning, n_steps = None, len(distances)
    if tol and not is_chunk:
        warning = format_fit_warning(
            problem, model, target_outputs, n_steps, stop_reason, teacher_features is not None
        )
    elif tol and not state["has_warned"]:
        is_sorted = summary is not None and summary.is_sorted
        warning = format_stream_warning(score_gap.gap, is_sorted, model.size / norms.n_samples)
        state["has_warned"] = warning is not None

    indices, examples, labels = source.get_sequence(n_steps)
    return TeachingResult(
        model=model,
        target_model=target_model,
        learning_rate=student.learning_rate,
        distances=distances,
        objectives=objectives,
        stop_reason=stop_reason,
        pool_indices=indices,
        step_weights=None if step_problem.weights is None else step_problem.weights[indices],
        synthetic_examples=examples,
        synthetic_labels=labels,
        warning=warning,
    )


def _limit_step_weights(problem: Problem, teaching: str) -> Problem:
    """Return `problem` with the weights that multiply the student's steps.

    The target already reflects the sample weights, so a teacher does not need them. It caps them,
    because no learning rate suits weights that differ by orders of magnitude: either the small
    ones have no effect or the large ones overshoot. Plain SGD needs the exact weights.
    """
    if problem.weights is None or teaching == "random":
        return problem
    if teaching in SYNTHETIC_MODES:
        return problem._replace(weights=None)
    max_weight = MAX_WEIGHT_OVER_MEAN * problem.weights.mean()
    return problem._replace(weights=np.minimum(problem.weights, max_weight))
