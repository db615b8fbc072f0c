from kerasrl.cli import main

main()
