from sontra.crawl.render.settling import PageState, Settling


def done_at(state_at, settling=None, is_asking=False):
    settling = settling or Settling()
    return next((tick for tick in range(1, 300) if settling.is_done(state_at(tick), is_asking)), None)


def test_a_quiet_page_is_done_at_once_and_a_restless_or_empty_one_in_the_end():
    assert done_at(lambda tick: PageState(1)) == 4
    assert done_at(lambda tick: PageState(tick)) == done_at(lambda tick: PageState(1, has_timers=True)) == 60
    assert done_at(lambda tick: PageState(1, is_unfinished=True)) == 100
    assert done_at(lambda tick: PageState(1, is_unfinished=True), is_asking=True) == 200


def test_a_request_is_waited_for_unless_it_only_polls():
    settling = Settling()
    assert all(settling.begin(f"/item?id={number}", b"") for number in range(5))
    assert all(settling.begin("/graphql", bytes([number])) for number in range(5))
    assert [settling.begin(f"/poll?_=179000000000{number}", b"") for number in range(4)] == [True, True, False, False]
    assert done_at(lambda tick: PageState(1), settling) is None
