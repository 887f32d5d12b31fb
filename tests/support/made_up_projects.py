"""Writes small checkouts, and reads what `check` says of them."""

import made_up
from command import document

A100 = ("--gpu", "A100", "--driver", "580")
OLD_DRIVER = ("--gpu", "A100", "--driver", "535")
# PyPI's torch 2.7.1 is built with CUDA 12.6, which predates this GPU.
RTX = ("--gpu", "RTX 5090", "--driver", "580")
APP = '[project]\nname = "app"\nversion = "1"\n'
TORCH = APP + 'dependencies = ["torch==2.7.1"]\n'
SETUP = "from setuptools import setup\n"


def checkout(folder, files):
    for name, text in files.items():
        made_up.write(folder / name, text)
    return folder


def result_of(*arguments, **options):
    (result,) = document("check", *arguments, **options)["results"]
    return result


def versions(result):
    return {wheel["name"]: wheel["version"] for wheel in result["lock"]["wheels"]}


def listed(result):
    return {w["name"]: w["version"] for w in result["lock"]["wheels"] if w["listed"]}


def lines_of(result):
    return {package["name"]: package["verdict"] for package in result["packages"]}
