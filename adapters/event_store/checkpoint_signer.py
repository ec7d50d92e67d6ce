"""Each organization's Merkle tree, and the keys that sign it. Both are stored outside the database.

A row is added to a tree only if its MAC is valid, and only if the log still contains the tree's newest event.
"""

import hashlib
import hmac
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from uuid import UUID

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from filelock import FileLock

from adapters.event_store.log import EventLog
from adapters.event_store.sealing import Tip, decode_row, follow
from adapters.keys import Keys
from domain.audit.merkle import HASH_BYTES, HashOf, leaf_hash, node_hash, root_of, split
from domain.audit.signed_note import Checkpoint, Note, VerifierKey, origin_of
from domain.shared.errors import Tampered

_TILE = 256
_SIGNERS = 16
"""The number of signatures that every verifier of signed notes must accept."""
_HEADER = struct.Struct(">Q32s")


@dataclass
class _Tree:
    """The root hash of each full tile of leaves, and the leaf hashes after the last full tile."""

    tip: Tip = field(default_factory=Tip)
    tiles: list[bytes] = field(default_factory=list)
    rest: list[bytes] = field(default_factory=list)

    @property
    def root(self) -> bytes:
        return root_of([*self.tiles, root_of(self.rest)] if self.rest else self.tiles)


class FileCheckpointSigner:
    def __init__(self, log: EventLog, keys: Keys, folder: Path) -> None:
        self._log = log
        self._keys = keys
        self._folder = folder

    def organizations(self) -> set[UUID]:
        return {UUID(path.stem) for path in self._folder.glob("*.tree")}

    def keys(self, organization: UUID) -> list[VerifierKey]:
        return list(self._signers(organization))

    def sign(self, organization: UUID, text: str) -> Note:
        signers = self._signers(organization).items()
        return Note(text, tuple((key.name, key.id + private.sign(text.encode())) for key, private in signers))

    def head(self, organization: UUID) -> Checkpoint:
        tree = self._updated_tree(organization)
        return Checkpoint(origin_of(organization), tree.tip.seq, tree.root)

    def lines(self, checkpoint: Checkpoint, organization: UUID) -> Iterator[bytes]:
        tip = Tip()
        for row in islice(self._log.rows_of(organization, 0), checkpoint.size):
            tip = follow(tip, row, self._keys)
            yield row.state
        if tip.seq < checkpoint.size:
            raise Tampered(f"Event {tip.seq + 1} of the organization {organization} is missing.")

    def hashes(self, organization: UUID) -> HashOf:
        tree = self._updated_tree(organization)

        @lru_cache(maxsize=4)
        def leaves(tile: int) -> list[bytes]:
            if tile == len(tree.tiles):
                return tree.rest
            found = [
                leaf_hash(row.state) for row in islice(self._log.rows_of(organization, tile * _TILE, _TILE), _TILE)
            ]
            if root_of(found) != tree.tiles[tile]:
                span = f"{tile * _TILE + 1} to {(tile + 1) * _TILE}"
                raise Tampered(f"One of the events {span} of the organization {organization} has been altered.")
            return found

        @lru_cache(maxsize=2048)
        def hash_of(start: int, end: int) -> bytes:
            if end - start == 1:
                return leaves(start // _TILE)[start % _TILE]
            if end - start == _TILE:
                return tree.tiles[start // _TILE]
            middle = split(start, end)
            return node_hash(hash_of(start, middle), hash_of(middle, end))

        return hash_of

    def _signers(self, organization: UUID) -> dict[VerifierKey, Ed25519PrivateKey]:
        self._keys.refresh()
        signers = {}
        for key_id in list(self._keys.secrets)[::-1][:_SIGNERS]:
            seed = hmac.digest(self._keys.derive(key_id, "checkpoint"), organization.bytes, hashlib.sha256)
            private = Ed25519PrivateKey.from_private_bytes(seed)
            signers[VerifierKey(origin_of(organization), private.public_key().public_bytes_raw())] = private
        return signers

    def _updated_tree(self, organization: UUID) -> _Tree:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._folder / f"{organization}.tree"
        with FileLock(path.with_suffix(".lock")):
            tree = _read(path)
            before = tree.tip
            rows = self._log.rows_of(organization, max(before.seq - 1, 0))
            if before.seq and ((newest := next(rows, None)) is None or Tip(newest.seq, newest.mac) != before):
                raise Tampered(
                    f"The log of the organization {organization} had {before.seq:,} events, and has since been cut "
                    "or rewritten. If an older backup was restored on purpose, delete the folder `trees` in "
                    "Tieout's home on each machine."
                )
            for row in rows:
                tree.tip = follow(tree.tip, row, self._keys)
                if row.seq == 1:
                    decode_row(row)  # Detects a whole chain that was moved here from another organization.
                tree.rest.append(leaf_hash(row.state))
                if len(tree.rest) == _TILE:
                    tree.tiles.append(root_of(tree.rest))
                    tree.rest = []
            if tree.tip != before:
                _write(path, tree)
        return tree


def _read(path: Path) -> _Tree:
    """A missing or damaged file gives an empty tree, which is then rebuilt from the log."""
    stored = path.read_bytes() if path.exists() else b""
    digest, body = stored[:HASH_BYTES], stored[HASH_BYTES:]
    if hashlib.sha256(body).digest() != digest:
        return _Tree()
    tip = Tip(*_HEADER.unpack_from(body))
    hashes = [body[start : start + HASH_BYTES] for start in range(_HEADER.size, len(body), HASH_BYTES)]
    return _Tree(tip, hashes[: tip.seq // _TILE], hashes[tip.seq // _TILE :])


def _write(path: Path, tree: _Tree) -> None:
    body = b"".join([_HEADER.pack(tree.tip.seq, tree.tip.mac), *tree.tiles, *tree.rest])
    draft = path.with_suffix(".draft")
    draft.write_bytes(hashlib.sha256(body).digest() + body)
    draft.replace(path)
