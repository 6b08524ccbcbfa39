"""Which file a name stands for, where both the user's folder and conf/ have one."""

from typing import Any

from hydra._internal.config_repository import ConfigRepository
from hydra.core.object_type import ObjectType

# These always mean ours. This list is closed: a name that is shipped later must not displace a user's file.
RESERVED = {
    "": "config",
    "dataset": "citeseer cora csv karate npz pubmed pyg sbm uniform",
    "device": "auto cpu cuda",
    "experiment": "depth filters karate scaling table1 table2 table3",
    "model": "appnp bernnet cheb chebnet2 first_order gcn gpr mlp neighbors_only sgc single_param spectral",
    "split": "auto fraction kfold public random",
    "train": "appnp best_loss best_val paper sgc",
}


class Repository(ConfigRepository):
    def _find_object_source(self, config_path: str, object_type: ObjectType | None) -> Any:
        group, _, name = config_path.removesuffix(".yaml").rpartition("/")
        if object_type == ObjectType.CONFIG and group in RESERVED and name not in RESERVED[group].split():
            for source in self.sources:
                if source.scheme() == "file" and source.is_config(config_path):
                    return source
        return super()._find_object_source(config_path, object_type)
