"""
A text pipeline
===============

The selector passes ``X`` to the learner without converting it. A Pipeline that starts with a
vectoriser therefore accepts a list of strings, and the teaching set is also a list of strings.
"""

# %%
# Synthetic support tickets
# -------------------------
# Each ticket contains one keyword of its topic. As in real text, a few keywords are frequent and
# most are rare, so a random subset repeats the frequent ones and misses the others.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from skteach import TeachingCurveDisplay, TeachingSetSelector, evaluate_shrinkage

TOPICS = {
    "billing": "invoice refund charge receipt card discount tax fee voucher balance deposit "
    "subscription statement coupon instalment overdraft rebate surcharge currency quote",
    "delivery": "parcel courier tracking address package shipment van depot customs postcode "
    "pallet driver crate locker freight doorstep warehouse postage carrier envelope",
    "account": "password login username profile email avatar token passkey nickname session "
    "permission lockout signup passphrase alias consent identity captcha role biography",
}
TEMPLATES = [
    "Please help with my {}.",
    "Something is wrong with the {} again.",
    "Who can I ask about the {}?",
    "I wrote last week about my {}.",
]

rng = np.random.default_rng(0)


def generate_ticket(topic):
    keywords = TOPICS[topic].split()
    frequency = 1 / np.arange(1, len(keywords) + 1) ** 1.5
    return rng.choice(TEMPLATES).format(rng.choice(keywords, p=frequency / frequency.sum()))


topics = rng.choice(list(TOPICS), 4000).tolist()
tickets = [generate_ticket(topic) for topic in topics]

# %%
# Use the Pipeline as the learner
# -------------------------------
# With the vectoriser inside the selector, the vocabulary is also learned from the teaching set.
learner = make_pipeline(TfidfVectorizer(), LinearSVC(random_state=0))
selector = TeachingSetSelector(learner, random_state=0)
selected_tickets, selected_topics = selector.fit_resample(tickets, topics)

print(f"Kept {len(selected_tickets)} of {len(tickets)} tickets. The last ones selected:")
for ticket, topic in zip(selected_tickets[-5:], selected_topics[-5:], strict=True):
    print(f"  {topic:>8}: {ticket}")

TeachingCurveDisplay.from_estimator(selector, tickets, topics)
plt.show()

# %%
# Cross-validate the selection:
results = pd.DataFrame(evaluate_shrinkage(selector, tickets, topics, cv=3))
print(results[["subset", "n_samples", "score", "roc_auc", "agreement"]].round(3))
