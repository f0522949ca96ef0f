import tomllib


def test_each_package_of_the_wheel_is_marked_as_typed(pytestconfig):
    root = pytestconfig.rootpath
    project = tomllib.loads((root / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    # With no other setting, the wheel takes every file in these folders.
    assert list(wheel) == ["packages"]
    assert [p for p in wheel["packages"] if not (root / p / "py.typed").is_file()] == []
