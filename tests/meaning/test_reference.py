import numpy as np
import pytest

import sontra
from sontra.meaning.converting import convert
from sontra.meaning.embedding import embed
from sontra.meaning.encoder import Encoder
from sontra.meaning.messages import unit_rows
from sontra.meaning.preparing import DEFAULT_MODEL
from tests.meaning.reference import PUBLISHED, RECORDED, TEXTS, TINY, write_tiny

RULES = [
    {"id": "dismissal", "title": "Điều 12", "text": "Sinh viên bị buộc thôi học sau hai lần cảnh báo liên tiếp."},
    {"id": "lost", "title": "Thẻ thư viện", "text": "Khi thẻ bị mất, bạn đọc báo cho quầy mượn để làm thẻ mới."},
    {"id": "canteen", "title": "Nhà ăn", "text": "Nhà ăn mở cửa từ sáu giờ sáng, phục vụ cơm và phở."},
    {"id": "doctor", "title": "Health centre", "text": "A doctor sees patients every weekday morning."},
    {"id": "codes", "title": "IMG_2041", "text": "xk9 f3a7c qqz-11 tmp bak"},
]


def cosines(vectors, name):
    with np.load(RECORDED) as recorded:
        return (unit_rows(vectors) * recorded[name]).sum(axis=1)


@pytest.mark.parametrize("family", TINY)
def test_each_family_gives_the_reference_librarys_vectors(tmp_path, family):
    bundle, _ = convert(str(write_tiny(tmp_path, family)))
    assert cosines(Encoder(bundle).embed(TEXTS, "passage"), family).min() > 0.998


@pytest.mark.slow
def test_the_default_model_gives_the_reference_librarys_vectors_and_finds_paraphrases(tmp_path):
    assert DEFAULT_MODEL == PUBLISHED
    with sontra.open(tmp_path, create=True) as engine:
        engine.add(RULES)
        engine.meaning_on()
        vectors = embed(engine.node, engine.router.root().settings.meaning, TEXTS, "passage")
        assert cosines(vectors, "published").min() > 0.98
        for query, wanted in (("physician", "doctor"), ("when is a student expelled", "dismissal")):
            assert [hit.id for hit in engine.search(query).hits][:1] == [wanted]
        assert engine.search("khi nào bị đuổi học").hits[0].id == "dismissal"
        assert [engine.search(query).total for query in ("qwertyuiop", "xqzvk wjpfh", "ưưư ơơơ")] == [0, 0, 0]
