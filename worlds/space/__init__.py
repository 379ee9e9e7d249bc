"""The continuous core: geometry, entities, neighbours, collisions and behaviours."""
