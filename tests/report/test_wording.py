"""Particles, and the name of the observations."""

import pytest
from samples import prose, sample

import logit_report as lr
from logit_report.report.wording.catalogue import Words

KOREAN = Words("ko")


@pytest.mark.parametrize(
    ("word", "particles"),
    [
        *((word, "이 은 을 과 으로") for word in ("체중", "3", "10", "1,006", "protein", "CRN", "smoking")),
        *(
            (word, "가 는 를 와 로")
            for word in ("나이", "2", "0.95", "BMI", "age", "cancer", "5%", "lwt", "")
        ),
        *((word, "이 은 을 과 로") for word in ("성별", "Q1", "17", "HDL", "eGFR", "alcohol", "female")),
        ("체중(lb)", "이 은 을 과 으로"),
        ("나이 (년)", "가 는 를 와 로"),
        ("“없음”", "이 은 을 과 으로"),
        ("10kg", "이 은 을 과 으로"),
        ("\u1109\u1165\u11bc", "이 은 을 과 으로"),  # 성, in the separate letters that macOS saves
    ],
)
def test_a_particle_follows_the_last_sound(word, particles):
    for specs in ("이 은 을 과 으로", "가 는 를 와 로"):
        filled = [KOREAN.format(f"{{name:{spec}}}", name=word) for spec in specs.split()]
        assert filled == [word + particle for particle in particles.split()]


def test_a_particle_combines_with_lists_counts_and_quotes():
    assert KOREAN.format("{names:or 이}", names=["나이", "체중"]) == "나이 또는 체중이"
    assert KOREAN.format("“{level:”으로}", level="없음") == "“없음”으로"
    assert KOREAN.format("{count:unit을}", count=1200) == "관측값 1,200개를"
    assert Words("ko", unit="명").format("{count:unit을}", count=1) == "1명을"


def test_a_korean_noun_that_is_no_counter_gets_one():
    assert Words("ko", unit="간호사").counted(234) == "간호사 234명"
    assert Words("ko", unit="수술").counted(234) == "수술 234건"


def test_the_observations_can_be_named():
    assert [Words(unit="births").counted(count) for count in (1, 2.2)] == ["1 observation", "2 births"]
    assert "59 events in 189 births" in prose(sample("binary").table(unit="births"))
    assert "189명" in prose(sample("binary").table(unit="명", lang="ko"))


@pytest.mark.parametrize(
    "choice", [{"unit": 10}, {"unit": " "}, {"digits": 0}, {"digits": 2.5}, {"digits": True}]
)
def test_a_wrong_unit_or_number_of_digits_is_refused(choice):
    with pytest.raises(lr.LogitReportError, match=f"{next(iter(choice))}="):
        sample("binary").table(**choice)
