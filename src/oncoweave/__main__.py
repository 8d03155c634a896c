from oncoweave.cli.main import main

main()
