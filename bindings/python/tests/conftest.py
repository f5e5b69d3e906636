import signal

import numpy as np
import pandas as pd
import pytest

# A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def frame():
    """Customers, with identifiers, gaps, and a category that is spelt as numbers."""
    random = np.random.default_rng(0)
    age, plan = (
        random.normal(40, 12, 200).round(1),
        random.choice(["basic", "gold, plus", "é"], 200),
    )
    leaves = age + 25 * (plan == "basic") + random.normal(0, 4, 200) > 50
    columns = {
        "id": [f"c{k}" for k in range(200)],
        "age": np.where(np.arange(200) % 17 == 3, np.nan, age),
        "plan": plan,
        "zone": pd.array([None if k == 5 else k % 3 for k in range(200)], "Int64"),
        "spend": random.gamma(2, 300, 200).round(2),
        "churn": np.where(leaves, "yes", "no"),
    }
    return pd.DataFrame(columns)


@pytest.fixture
def csv(frame, tmp_path):
    frame.to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"
