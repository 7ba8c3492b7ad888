from typer.testing import CliRunner

from annotation.cli import app


def read_help(*command):
    return " ".join(CliRunner().invoke(app, [*command, "--help"]).output.split())


def test_a_flag_is_not_shown_as_taking_a_value():
    assert "--texts Add sources and outputs." in read_help("export")


def test_no_description_of_a_command_is_cut_short():
    listed = read_help()
    for command in app.registered_commands:
        assert command.callback.__doc__.splitlines()[0] in listed
