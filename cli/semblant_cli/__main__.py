from semblant_cli.app import main

main()
