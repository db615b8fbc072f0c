"""kerasrl list"""


def list_shipped() -> None:
    """Show the shipped configs, pretrained agents and demonstrations."""
    import yaml

    from kerasrl.settings import shipped

    print("Configs, for `kerasrl train NAME`. Those marked * come trained: `kerasrl watch NAME`.")
    agents = shipped.agents()
    for name, path in shipped.configs().items():
        values, mark = yaml.safe_load(path.read_bytes()), "*" if name in agents else " "
        print(f"{mark} {name:<30}{values['env']:<26}{values['steps']:>10,} steps")
    print("\nDemonstrations, played by scripts, for `--set demos=NAME`:")
    for name in [*shipped.demonstrations(), "moving_average_cross"]:
        print(f"  {name}")
