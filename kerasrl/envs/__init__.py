"""The environments that come with kerasrl. Importing this registers them with Gymnasium."""

import gymnasium

gymnasium.register(
    "kerasrl/2048-v0",
    entry_point="kerasrl.envs.game_2048:Game2048",
    vector_entry_point="kerasrl.envs.game_2048:VectorGame2048",
)
gymnasium.register(
    "kerasrl/HungryGeese-v0",
    entry_point="kerasrl.envs.geese.env:HungryGeese",
    vector_entry_point="kerasrl.envs.geese.env:VectorHungryGeese",
    order_enforce=False,  # a wrapper's spec deep-copies the arguments, and opponents may be agents
)
for _name in ("Trading", "Portfolio"):
    gymnasium.register(
        f"kerasrl/{_name}-v0",
        entry_point=f"kerasrl.envs.markets.{_name.lower()}:{_name}",
        vector_entry_point=f"kerasrl.envs.markets.{_name.lower()}:Vector{_name}",
    )
