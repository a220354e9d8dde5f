"""Defines the styles of reel, which differ in how their takes move and how they are joined."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """Each dict gives the relative frequency of its choices, and each number a probability."""

    paces: dict[str, float]
    joins: dict[str, float]
    cameras: dict[str, float]
    speeds: dict[float, float]  # The speeds at which real shots are played.
    same_film: float = 0.6
    jumps: float = 0.22
    lively_figures: float = 0.1
    disturbances: float = 0.33
    moving_cards: float = 0
    titles: float = 0
    wear: float = 1


MIXED = Style(
    paces={"montage": 1.3, "usual": 6, "slow": 2},
    joins={
        "cut": 54,
        "mixed cut": 5,
        "splice": 2,
        "dissolve": 21,
        "fade": 10,
        "wipe": 6,
        "push": 1,
    },
    cameras={"fixed": 50, "drifting": 22, "handheld": 14, "shaking": 5, "whipping": 6, "jolted": 3},
    speeds={1: 62, 2: 20, 3: 7, 5: 3, 0.5: 4, 0: 4},
)
# Cuts and quick dissolves must be told from fast motion within one scene.
ACTION = Style(
    paces={"montage": 1, "usual": 2},
    joins={"cut": 80, "mixed cut": 6, "dissolve": 14},
    cameras={"fixed": 15, "drifting": 15, "handheld": 30, "shaking": 25, "whipping": 15},
    speeds={1: 25, 2: 35, 3: 25, 5: 15},
    same_film=0.95,
    jumps=0.03,
    lively_figures=0.35,
    disturbances=0.15,
)
# Slow changes in long takes must be told from dissolves, and jump cuts from small movements.
CALM = Style(
    paces={"slow": 1},
    joins={"cut": 88, "dissolve": 9, "fade": 3},
    cameras={"fixed": 35, "drifting": 55, "handheld": 10},
    speeds={1: 75, 2: 10, 0.5: 10, 0: 5},
    jumps=0.3,
    lively_figures=0,
    disturbances=0.2,
    moving_cards=0.08,
    titles=0.3,
)
PATTERNS = Style(
    paces={"montage": 1, "usual": 6},
    joins={"cut": 35, "mixed cut": 3, "dissolve": 28, "fade": 20, "wipe": 16},
    cameras={"fixed": 15, "drifting": 65, "handheld": 8, "whipping": 12},
    speeds={1: 1},
    jumps=0.1,
    lively_figures=0,
    disturbances=0.25,
    wear=0.4,
)
STYLES = {"mixed": MIXED, "action": ACTION, "calm": CALM, "patterns": PATTERNS}
