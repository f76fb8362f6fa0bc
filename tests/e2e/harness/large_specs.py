"""Short specs that stand for very large stacks."""


def parent(variables=4000, width=200):
    """The document of stack `a`, which allows children."""
    env = "".join(f"  V{n}: {'x' * width}\n" for n in range(variables))
    return f"name: a\nchildren: {{}}\nservices: {{w: {{command: [sleep, infinity]}}}}\nenv:\n{env}"


def children(count=999):
    return "".join(f"---\nname: c{n}\nparent: a\n" for n in range(count))
