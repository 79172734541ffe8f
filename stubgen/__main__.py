from stubgen.cli.main import command

command()
