def test_prints_the_spoken_words_a_paragraph_to_a_line(command):
    result = command("normalize", "## Plan\n- Pay $5 by 6:00\n- Go", flags=["-X", "importtime"])
    assert result.stdout == b"Plan.\nPay five dollars by six o'clock. Go.\n"
    assert " numba\n" not in result.stderr


def test_takes_a_file_a_language_and_a_lexicon(command, tmp_path):
    (tmp_path / "text.txt").write_text("12 Äpfel für SAP", encoding="cp1252")
    (tmp_path / "words.csv").write_text("SAP;es a pe")
    result = command("normalize", "-f", "text.txt", "--language", "de-DE", "--lexicon", "words.csv")
    assert result.stdout.decode() == "zwölf Äpfel für es a pe\n"


def test_reads_standard_input_and_reports_a_foreign_word(command):
    result = command("normalize", given="They all say да".encode())
    assert result.stdout == b"They all say da\n"
    assert result.stderr == "vocant: 'да' is in Cyrillic, and is read as 'da'\n"


def test_asks_for_the_language_of_a_foreign_text(command):
    assert command.refuses("normalize", "Привет").endswith("give --language be or ru or uk")
