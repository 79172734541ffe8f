def test_a_precompiled_tiling_gets_its_own_kernel(stubgen_fake):
    assert stubgen_fake("build/launcher", "1024").functions == ["add_fixed<1024u, 256u>"]
    assert stubgen_fake("build/launcher", "4096").functions == ["add_fixed<4096u, 512u>"]


def test_any_other_gets_the_general_kernel(stubgen_fake):
    (call,) = stubgen_fake("build/launcher", "1000").trace
    assert call["function"] == "add_general"
    assert (call["arguments"]["length"], call["arguments"]["tile"]) == (1000, 256)
