from aigenc_wrappers.cli import main

main()
