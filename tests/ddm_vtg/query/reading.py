"""Short ways to read a query, with no encoder."""

from ddm_vtg.query import Role, read


def understood(query):
    return read(query, lambda text: ())


def first(query):
    return understood(query).readings[0].plan


def offered(query):
    """The readings that may be chosen, as phrases. One that only stands in is in brackets."""
    forms = {Role.PLAUSIBLE: "{}", Role.STAND_IN: "[{}]"}
    return [forms[x.role].format(x.plan) for x in understood(query).readings if x.role != Role.UNLIKELY]
