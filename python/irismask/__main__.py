from irismask.cli.main import main

main()
