"""Pursuit in plain Python, straight from its rules: angles, lists and brute force."""

import math
from types import SimpleNamespace

SEEN_AS = {
    "light": "light",
    "rock": "obstacle",
    "reactive-predator": "predator",
    "model-predator": "predator",
}


def copy_of(simulation):
    return [
        SimpleNamespace(
            **{name: getattr(one, name) for name in (*one.attributes, "element", "number")}, alive=True
        )
        for one in simulation.entities()
    ]


def signed(angle):
    return (angle + 180) % 360 - 180


def percepts(me, others, width, height):
    for other in others:
        dx, dy = math.remainder(other.x - me.x, width), math.remainder(other.y - me.y, height)
        bearing = signed(math.degrees(math.atan2(dy, dx)) - me.heading)
        if other is not me and abs(bearing) <= me.view_angle:
            kind, orientation = SEEN_AS.get(other.element, "boid"), signed(other.heading - me.heading)
            yield SimpleNamespace(
                kind=kind, d=math.hypot(dx, dy), bearing=bearing, orientation=orientation, speed=other.speed
            )


def flock(me, seen):
    forces = [(1, 0)]
    mates = [p for p in seen if p.kind == "boid" and me.separation < p.d < me.detection]
    for p in seen:
        if (
            me.clear
            and p.kind in ("obstacle", "predator")
            and p.d < me.clearance
            and abs(p.bearing) < me.cone
        ):
            forces.append((me.ow * me.clearance / p.d, -me.cone if p.bearing > 0 else me.cone))
        if me.evade and p.kind == "boid" and p.d < me.separation:
            forces.append((me.sw * me.separation / p.d, p.bearing + 180))
    forces += [(me.aw / len(mates), p.orientation) for p in mates if me.align]
    forces += [(me.cw * p.d / me.detection / len(mates), p.bearing) for p in mates if me.center]
    if me.follow and (lights := [p for p in seen if p.kind == "light" and p.d < me.detection]):
        forces.append((me.lw, min(lights, key=lambda p: p.d).bearing))
    y, x = (sum(size * part(math.radians(angle)) for size, angle in forces) for part in (math.sin, math.cos))
    return math.degrees(math.atan2(y, x)), me.forward_max


def meeting(me, p):
    """By the quadratic: when the target's distance equals what the predator can cover."""
    along, square = (
        p.speed * math.cos(math.radians(p.orientation - p.bearing)),
        me.forward_max**2 - p.speed**2,
    )
    if (root := along**2 + square) < 0 or math.sqrt(root) - along <= 1e-9:
        return math.inf, p.bearing
    time = p.d / (math.sqrt(root) - along)
    y, x = (
        p.d * f(math.radians(p.bearing)) + time * p.speed * f(math.radians(p.orientation))
        for f in (math.sin, math.cos)
    )
    return time, math.degrees(math.atan2(y, x))


def decide(me, seen):
    if me.element == "flocker":
        return flock(me, seen)
    wanted = (
        "boid" if "predator" in me.element else "light" if me.element in ("follower", "shadower") else None
    )
    if not (targets := [p for p in seen if p.kind == wanted]):
        return 0, me.speed
    is_model = me.element == "model-predator"
    target = min(targets, key=lambda p: (meeting(me, p)[0] if is_model else 0, p.d))
    speed = 0 if target.d < me.size // 2 else me.forward_max
    if me.element == "shadower" and speed:
        radius, angle = me.forward_max / math.radians(me.max_turn), math.radians(target.bearing)
        if math.hypot(target.d * math.cos(angle), abs(target.d * math.sin(angle)) - radius) < radius:
            speed = -me.backward_max
    return meeting(me, target)[1] if is_model else target.bearing, speed


def hit(me, dx, dy, other, width, height):
    times, half = [math.inf], other.size / 2
    for x in (other.x - me.x + n * width for n in (-1, 0, 1)):
        for y in (other.y - me.y + n * height for n in (-1, 0, 1)):
            for side in (-half, half):
                times += (
                    [t for t in [(x + side) / dx] if 0 <= t <= 1 and abs(t * dy - y) <= half] if dx else []
                )
                times += (
                    [t for t in [(y + side) / dy] if 0 <= t <= 1 and abs(t * dx - x) <= half] if dy else []
                )
    return min(times)


def step(entities, width, height):
    living = [one for one in entities if one.alive]
    plans = [decide(me, list(percepts(me, living, width, height))) for me in living]
    for me, (turn, speed) in zip(living, plans, strict=True):
        if not me.alive:
            continue
        me.heading = (me.heading + max(-me.max_turn, min(me.max_turn, signed(turn)))) % 360
        if change := speed - me.speed:
            most = me.accel_max if change * me.speed >= 0 else me.decel_max
            me.speed = max(-me.backward_max, min(me.forward_max, me.speed + max(-most, min(most, change))))
        dx, dy = me.speed * math.cos(math.radians(me.heading)), me.speed * math.sin(math.radians(me.heading))
        quarry = "boid" if "predator" in me.element else "light" if me.element == "flocker" else None
        solid = [
            o
            for o in living
            if o.alive and o is not me and SEEN_AS.get(o.element, "boid") in ("obstacle", quarry)
        ]
        time, other = min(
            ((hit(me, dx, dy, o, width, height), o) for o in solid), key=lambda h: h[0], default=(2, None)
        )
        if time <= 1:
            dx, dy = (part * time - (part > 0) + (part < 0) for part in (dx, dy))
            if other.element != "rock":
                (me if other.strength > me.strength else other).alive = False
        me.x, me.y = (me.x + dx) % width, (me.y + dy) % height
