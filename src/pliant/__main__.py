from pliant.cli.app import main

main()
