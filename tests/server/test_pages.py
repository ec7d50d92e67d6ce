from tests.support.pages import Reader, furnish


def test_every_page_opens_on_postgresql(desk, agent, model):
    reader = Reader(furnish(desk.world, agent, model).owner)
    assert len(list(reader.crawl())) > 60
    assert "Failed: 1" in reader.open("~").text
    assert "to not executed" in reader.open("~/audit?kind=control").text
