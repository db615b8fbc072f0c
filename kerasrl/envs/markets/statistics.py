"""The figures of a pass over the bars."""

from kerasrl.envs.markets.ledger import Ledger


def statistics(ledger: Ledger) -> dict[str, float]:
    return {"total_return": float(ledger.equity[-1] / ledger.equity[0] - 1)}
