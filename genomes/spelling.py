"""Names as people type them: in any letter case, and with - or _."""


def hyphenated(name: object) -> str:
    """As tasks, genomes, searches, baselines and scenarios are named."""
    return str(name).lower().replace("_", "-")


def underscored(name: object) -> str:
    """As settings, kinds and rulesets are named."""
    return str(name).lower().replace("-", "_")
