"""Exchanges files with NumPy, SciPy, pandas and Kaldi. GABLE names the command; Kaldi's programs are on PATH."""

import json
import os
import subprocess

import numpy as np
import pytest


class Gable:
    def run(self, *arguments, stdin=b""):
        return subprocess.run(
            [os.environ["GABLE"], *map(str, arguments)], input=stdin, capture_output=True, check=False
        )

    def __call__(self, *arguments, stdin=b""):
        done = self.run(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def info(self, *arguments):
        return json.loads(self("info", "--json", *arguments))

    def load(self, path, *options):
        """What Gable reads from a file, by way of an .npy."""
        self("convert", path, "loaded.npy", *options)
        return np.load("loaded.npy")

    def save(self, array, path, *options):
        np.save("saved.npy", array)
        self("convert", "saved.npy", path, *options)

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 1
        return done.stderr.decode()


@pytest.fixture
def gable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GABLE_DEVICE", "cpu")
    return Gable()


@pytest.fixture
def rng():
    return np.random.default_rng(0)
