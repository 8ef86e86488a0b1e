"""Looking for disagreements at the boundaries of derived quantities, such as `grams + 10 * km == 61234`.

No field by itself has an edge there, and a random input hardly ever lies on it. `following` finds such inputs from the
comparisons that Python builds make, and `guessing` from the constants of any build. `search` runs them.
"""
