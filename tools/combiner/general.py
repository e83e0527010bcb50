"""Unlike networks, each with one grid, on which the combiner for any other model is fitted."""

import tomllib

import msgspec
import numpy as np
import tomli_w

from teachbox import extractors
from teachbox.extractors.loading import named_models
from teachbox.extractors.manifest import Manifest
from tools.models.squeezenet_stand_in import float_network
from tools.patches import fit_projections

_DEPTH, _THINGS = 24, 400


def assorted_models(data, folder, scenery):
    mobilenet, squeezenet = (
        tomllib.loads(named_models()[name].read_text()) for name in ("mobilenet", "squeezenet")
    )
    weights = mobilenet["weights"]["file"]
    (folder / weights).write_bytes(named_models()["mobilenet"].with_name(weights).read_bytes())
    network = float_network(data / "models" / "squeezenet1.0-caffe.onnx")
    (folder / "squeezenet.onnx").write_bytes(network.SerializeToString())
    squeezenet["weights"] = {"file": "squeezenet.onnx"}

    def projected(tensor, *, root):
        return [{"tensor": tensor, "root": root, "projection": "projection.npy"}]

    untuned = mobilenet | {"tuning": {}, "taps": [{"tensor": "head"}]}
    for manifest in (
        mobilenet | {"patches": []},
        untuned | {"patches": projected(139, root=False)},
        untuned | {"taps": [{"tensor": 167}], "patches": [{"tensor": 165}]},
        squeezenet | {"patches": projected("fire9", root=True)},
        squeezenet | {"tuning": {}, "patches": [{"tensor": "fire9_squeeze1x1", "root": True}]},
    ):
        if any("projection" in each for each in manifest["patches"]):
            parsed = msgspec.convert(manifest, Manifest)
            np.save(
                folder / "projection.npy",
                *fit_projections(parsed, folder, scenery, [_DEPTH], _THINGS),
            )
        (folder / "model.toml").write_text(tomli_w.dumps(manifest))
        yield extractors.load(str(folder / "model.toml"))
