from stillwatch.system.rate_limit import TokenBucket


def test_a_bucket_allows_a_burst_then_refills_at_its_rate_up_to_the_burst():
    now = 0.0
    bucket = TokenBucket(rate=2, burst=3, clock=lambda: now)
    assert [bucket.take() for _ in range(4)] == [True, True, True, False]
    now = 1.0
    assert [bucket.take(3), bucket.take(2), bucket.take()] == [False, True, False]
    now = 100.0
    assert [bucket.take(4), bucket.take(3)] == [False, True]
