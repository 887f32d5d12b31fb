"""Seeds for the readers of checkouts, of conda's YAML and of pasted lists."""

import test_installer_oracles as oracles
import test_projects as projects


def without_torch(text):
    """A GPU package that the catalogue lacks keeps each run short."""
    return text.replace("torch", "kernels-gpu").replace("timm", "kernels-gpu")  # timm brings torch


def project(work):
    checkouts = [*projects.CHECKOUTS.values(), {"pixi.lock": projects.PIXI}]
    checkouts += [
        {"pyproject.toml": text, "packages/member/pyproject.toml": oracles.MEMBER}
        for text, _ in oracles.PROJECTS.values()
    ]
    return {
        str(number): "".join(f"\n==> {name} <==\n{without_torch(files[name])}" for name in files)
        for number, files in enumerate(checkouts)
    }


def listing(work):
    texts = [*projects.PASTES.values(), projects.PIXI, *oracles.LINES[1:9]]
    return {str(number): without_torch(text) for number, text in enumerate(texts)}
