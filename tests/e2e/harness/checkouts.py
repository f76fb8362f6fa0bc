"""A parent whose children may have a checkout, and an agent with a key for it."""
from .api import User
from .applications import SERVE

FILES = {"app/index.html": "one", "app/sub/page": "page", "README": "outside the source\n"}


def staging(propose=True, **keys):
    """Its service `web` serves the directory app."""
    return {"source": "app", "children": {"max": 8, "propose": propose},
            "services": {"web": {"type": "web", "port": 8000, "command": SERVE}}, **keys}


class Agent(User):
    def __init__(self, paddock, name="agent"):
        super().__init__(paddock, PADDOCK_API_KEY=paddock.key(name, "--parent", "staging"))

    def up(self, stack="try", *options, **expected):
        return self.run("up", "--parent", "staging", "--checkout", "--name", stack, *options,
                        **expected)

    def shell(self, script, stack="try"):
        return self.out("exec", stack, "--", "sh", "-ec", script).strip()

    def commit(self, text, stack="try", options=""):
        """Changes the page, and returns the commit's id."""
        return self.shell(f"printf {text} >index.html; git commit -qam {text} {options}; "
                          "git rev-parse HEAD", stack)

    def propose(self, stack="try", *options, **expected):
        return self.run("propose", stack, "--title", "Fix it", *options, **expected)

    def refusal(self, stack="try"):
        return self.propose(stack, status=1).stderr
