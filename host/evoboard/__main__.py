from evoboard.cli import main

main()
