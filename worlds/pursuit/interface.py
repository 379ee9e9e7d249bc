"""What a genome senses and does as a predator or as prey. Vectors are in its own frame, where 1 is ahead."""

from genomes import Interface, Parameter

VECTORS = ("other", "other_velocity", "other_swerve", "rock", "ahead")
SENSORS = (*VECTORS, "distance", "other_turn")
ACTIONS = ("straight", "circle", "left", "right", "flee", "dodge", "chase", "intercept", "forecast")
DISTANCE_UNIT, TURN_UNIT = 100.0, 5.0

TERMS = {
    "toward": "unit(other)",
    "aside": "perp(unit(other))",
    "lead": "other_velocity",
    "far_lead": "scale(distance, other_velocity)",
    "swerve": "scale(distance, other_swerve)",
    "rock": "rock",
    "inertia": "ahead",
}
"""A vector genome steers by the sum of these, each times its gene."""

INTERFACE = Interface(
    SENSORS,
    ACTIONS,
    vectors=frozenset(VECTORS),
    steers=True,
    parameters=tuple(Parameter(name, -3, 3, float(name == "inertia")) for name in TERMS),
)
