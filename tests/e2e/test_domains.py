"""What a lasting site's domain outlasts. test_access.py has who may claim one."""
from harness import web


def shop(text, **keys):
    return {"services": {"api": web(text, domains=["shop.test"])}, **keys}


def test_a_domain_serves_for_as_long_as_its_stack_runs(make_paddock, front):
    team = {"services": {"api": web(domains=["team.test"])}, "access": "team"}
    paddock = make_paddock(**front.host_file()).start()
    paddock.apply({"stacks/shop.yaml": shop("old"), "stacks/team.yaml": team})
    domain, private = front.origin("shop.test"), front.origin("team.test")

    with front.asking(domain) as answers:
        paddock.apply({"stacks/shop.yaml": shop("new")})
        paddock.apply({"stacks/shop.yaml": shop("new", verify={"doom": "false"})}, status=1)
        assert "rolled back" in paddock.stack("shop")["reason"]

        paddock.apply({"stacks/shop.yaml": None, "stacks/team.yaml": None}, status=1)
        paddock.restart().sync(status=1)
        assert [paddock.phase(name) for name in ("shop", "team")] == ["held", "held"]
        assert (front.get(domain), front.fetch(private).status) == ("new", 401)

        # A pause keeps a stack from being removed, and a rename waiting.
        paddock.apply({"stacks/shop.yaml": shop("new"), "stacks/team.yaml": team})
        paddock.run("pause", "shop")
        paddock.apply({"stacks/shop.yaml": None}, status=None)
        assert front.get(domain) == "new"
        paddock.apply({"stacks/store.yaml": shop("renamed", renamed_from="shop")}, status=None)
        paddock.restart().sync(status=None)
        assert front.get(domain) == "new"
    assert set(answers) == {"old", "new"}

    paddock.run("resume", "shop")
    paddock.sync()
    assert front.get(domain) == "renamed"
