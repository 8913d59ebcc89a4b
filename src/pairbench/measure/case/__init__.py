"""Measuring one case, in four steps. `course.py` takes a case through them.

probe(sides)               -> Observation            does I/O
choose(observation, job)   -> Protocol               pure
run_round(sides, protocol) -> Taken                  does I/O, and decides nothing
review(protocol, rounds)   -> Keep | Doubt | Switch  pure
"""
