"""What each model accepts, from the API's documentation. Kept apart from the product's table, so as to check it."""

import re
from dataclasses import dataclass, replace

EFFORTS = ("low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True)
class Model:
    """The defaults accept everything, as suits a model that we do not know."""

    context: int = 1_000_000
    max_output: float = float("inf")
    min_cached: int = 0
    thinking: tuple[str, ...] = ("adaptive", "enabled", "disabled", "between_tools")
    up_to_high: str = ""  # the thinking type that needs an effort of `high` or lower
    default_thinking: str = "adaptive"
    default_display: str = "summarized"
    efforts: tuple[str, ...] = EFFORTS
    default_effort: str = "high"
    prefill: bool = True
    forced_tools: bool = True
    system_role: bool = True
    binds: bool = False
    fast: str = "yes"  # or "beta", "ignored", "no"


FIVE = Model(max_output=128_000, min_cached=512, default_display="omitted", prefill=False, fast="no")
FIVE = replace(FIVE, thinking=("adaptive",))
BINDING = replace(FIVE, binds=True, forced_tools=False)
OPTIONAL = replace(FIVE, thinking=("adaptive", "disabled"))
FOUR_SEVEN = replace(OPTIONAL, default_thinking="disabled", system_role=False)
FOUR_SIX = replace(
    FOUR_SEVEN,
    thinking=("adaptive", "disabled", "enabled"),
    default_display="summarized",
    efforts=("low", "medium", "high", "max"),
)
FOUR_FIVE = replace(
    FOUR_SIX, context=200_000, max_output=64_000, min_cached=4096, thinking=("enabled", "disabled"), prefill=True
)

MODELS = {
    # The 5.6 models are undocumented, and taken to be adaptive-only successors of 5.5.
    "opus-5-6": replace(BINDING, default_effort="medium", fast="beta"),
    "sonnet-5-6": BINDING,
    "fable-5-2": replace(BINDING, fast="yes"),
    "fable-5-1": BINDING,
    "fable-5": FIVE,
    "mythos-5-2": BINDING,
    "mythos-5-1": BINDING,
    "mythos-5": FIVE,
    "opus-5-5": replace(BINDING, default_effort="medium", fast="beta"),
    "sonnet-5-5": replace(BINDING, thinking=("adaptive", "between_tools"), up_to_high="between_tools"),
    "haiku-5-5": replace(OPTIONAL, binds=True, up_to_high="disabled", default_effort="medium"),
    "opus-5": replace(OPTIONAL, up_to_high="disabled", fast="beta"),
    "sonnet-5": replace(OPTIONAL, min_cached=1024, system_role=False),
    "opus-4-8": replace(FOUR_SEVEN, min_cached=1024, system_role=True, fast="beta"),
    "opus-4-7": replace(FOUR_SEVEN, min_cached=2048),
    "opus-4-6": replace(FOUR_SIX, min_cached=4096, fast="ignored"),
    "sonnet-4-6": replace(FOUR_SIX, min_cached=1024),
    "opus-4-5": replace(FOUR_FIVE, efforts=EFFORTS[:3]),
    "haiku-4-5": replace(FOUR_FIVE, efforts=()),
}


def model_name(model_id: str) -> str:
    return re.sub(r"^claude-|-\d{8}$", "", model_id)
