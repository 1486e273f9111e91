import binascii

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoboard_vm import fixed, frames, packing

quick = settings(max_examples=200, derandomize=True, deadline=None)
octets = st.integers(0, 255)
messages = st.tuples(octets, octets, st.binary(max_size=300))


def decode(stream, largest_payload=300):
    decoder = frames.Decoder(largest_payload)
    return [
        (decoder.kind, decoder.number, decoder.payload())
        for byte in stream
        if decoder.feed(byte) == frames.GOOD
    ]


def test_the_layout_is_the_documented_one():
    body = b"\x01A~\x17\x09\x03"
    crc = binascii.crc_hqx(body, 0xFFFF).to_bytes(2, "big")
    assert frames.encode(frames.STEP, 9, b"\x01A~") == b"~}!A}^\x17\x09}#" + crc + b"~"


@quick
@given(messages)
def test_a_frame_holds_nothing_that_the_repl_acts_on(message):
    assert not set(frames.encode(*message)) & set(b"\x01\x02\x03\x04\x05\r")


@quick
@given(st.lists(st.tuples(st.binary(max_size=400), messages), max_size=4))
def test_frames_are_found_amid_any_noise(pieces):
    stream = b"".join(noise + frames.encode(*message) for noise, message in pieces)
    assert decode(stream) == [message for _, message in pieces]


@settings(quick, max_examples=30)
@given(st.tuples(octets, octets, st.binary(max_size=24)))
def test_no_flipped_dropped_or_repeated_byte_gives_another_message(message):
    wire = bytes(frames.encode(*message))
    for at, byte in enumerate(wire):
        for middle in [b"", bytes([byte, byte]), *(bytes([byte ^ 1 << bit]) for bit in range(8))]:
            assert decode(wire[:at] + middle + wire[at + 1 :] + wire) in ([message], [message, message])


def test_an_oversized_frame_is_refused_even_with_a_valid_checksum():
    fits = (1, 2, bytes(16))
    assert decode(frames.encode(1, 2, bytes(17)) + frames.encode(*fits), largest_payload=16) == [fits]


@quick
@given(
    st.lists(
        st.integers(-2 * fixed.LIMIT, 2 * fixed.LIMIT) | st.integers(-32767, 32767).map(lambda n: n << 15)
    )
)
def test_packing_keeps_every_difference_of_two_readings(values):
    assert packing.unpack(packing.pack(values)) == values


def test_flags_actions_and_whole_numbers_take_one_byte():
    assert len(packing.pack([0, 3, -31, fixed.ONE, -fixed.ONE])) == 5


@quick
@given(st.binary(max_size=40))
def test_any_bytes_unpack_to_small_integers_or_are_refused(data):
    try:
        values = packing.unpack(data)
    except ValueError as error:
        assert str(error) in ("number too large", "number cut off")
    else:
        assert all(abs(value) < 2**30 for value in values)


@pytest.mark.parametrize("data", [b"\x01", b"\x1f\x7f\x7f\x7f\xff", b"\x3f\x7f\xff"])
def test_bad_numbers_are_refused(data):
    with pytest.raises(ValueError, match="number"):
        packing.unpack(data)
