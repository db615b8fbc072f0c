"""kerasrl list"""


def list_shipped() -> None:
    """Show the shipped configs and demonstrations."""
    import yaml

    from kerasrl.settings import shipped

    print("Configs, for `kerasrl train NAME`:")
    for name, path in shipped.configs().items():
        values = yaml.safe_load(path.read_bytes())
        print(f"  {name:<20}{values['env']:<18}{values['steps']:>10,} steps")
    print("\nDemonstrations, played by scripts, for `--set demos=NAME`:")
    for name in shipped.demonstrations():
        print(f"  {name}")
