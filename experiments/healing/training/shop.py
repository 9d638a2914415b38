"""A generated program with state to leak, for training."""

prices = {"tea": 3}
settings = {"rate": 20}
users = []


class Session:
    current = None


def gross(item):
    return prices[item] * (100 + settings["rate"]) // 100


def register(name):
    if name in users:
        raise ValueError(f"{name} is already registered")
    users.append(name)


def greeting():
    return f"Hello, {Session.current.title()}"
