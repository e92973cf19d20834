from stillwatch_edge.cli import main

main()
