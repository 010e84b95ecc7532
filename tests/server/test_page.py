"""The web page, in Chromium: the one on the path, or else Playwright's own."""

import shutil

import pysubs2
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

FLAGS = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
TEXT = "Good morning. Is 1 <img/src=x> 2?"
PATIENCE = 120_000  # milliseconds; only a test that is failing waits so long
PICTURE = "document.querySelector('canvas').toDataURL()"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser):
    """The size of a phone. It must run without errors, and ask nothing of any other host."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request",
        lambda x: x.url.startswith(("http://127.0.0.1:", "blob:", "data:")) or faults.append(x),
    )
    yield page
    page.close()
    assert not faults


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).press("Enter")
    return download.value.path()


def test_a_text_is_typed_heard_and_downloaded_by_keyboard(page, served):
    page.goto(served.url)
    expect(page.locator("#voice")).to_have_value("female")
    blank = page.evaluate(PICTURE)
    page.get_by_label("Speed").press("ArrowRight")
    page.get_by_text("Sampling").press("Enter")
    page.get_by_label("Seed").fill("1")
    page.get_by_label("Text", exact=True).fill(TEXT)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#status")).to_contain_text("seconds")
    expect(page.get_by_role("button", name="Play")).to_be_enabled()  # it has played to its end
    page.get_by_label("Position").press("Home")
    page.get_by_label("Position").press("ArrowRight")
    events = served.events(input=TEXT, seed=1, speed=1.05, timestamps=True)
    begun = [x["text"] for event in events for x in event.get("words", []) if x["start"] <= 0.5]
    expect(page.locator("[aria-current]")).to_have_text(begun[-1])
    assert page.locator("#words span").all_inner_texts() == TEXT.split()
    assert page.evaluate(PICTURE) != blank
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    samples, rate = soundfile.read(downloaded(page, "Audio"), dtype="int16")
    assert (samples.tobytes(), rate) == (
        served.speak(input=TEXT, seed=1, speed=1.05).content,
        24_000,
    )
    assert pysubs2.load(downloaded(page, "SRT"))[0].plaintext == "Good morning."

    page.get_by_label("Text", exact=True).fill("...")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("nothing to speak")


def test_with_a_key_a_voice_is_recorded_cloned_and_deleted(page, serve, quick_cloning):
    page.goto(serve(key="key").url)
    page.get_by_label("API key").fill("key")
    page.keyboard.press("Enter")
    page.locator("#model").select_option("oute")
    expect(page.locator("#voice")).to_have_value("speaker")
    expect(page.get_by_label("Top p")).to_have_value("0.9")

    # Stopping waits for the recorder to have some sound, which a pause could not promise.
    page.evaluate("""() => {
        const start = MediaRecorder.prototype.start;
        MediaRecorder.prototype.start = function () {
            start.call(this);
            window.recording = new Promise((resolve) => {
                const witness = new MediaRecorder(this.stream);
                let size = 0;
                witness.ondataavailable = ({data}) => (size += data.size) > 2000 && resolve();
                start.call(witness, 100);
            });
        };
    }""")
    page.get_by_role("button", name="Clone a voice").click()
    page.get_by_label("Name").fill("me")
    page.get_by_role("button", name="Record", exact=True).click()
    expect(stop := page.get_by_role("button", name="Stop recording")).to_be_visible()
    page.evaluate("recording")
    stop.click()
    page.get_by_role("button", name="Clone", exact=True).click()
    expect(page.locator("#voice")).to_have_value("me")
    assert quick_cloning[0] > 0

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#voice")).to_have_value("speaker")


def test_the_api_reference_needs_no_other_host(page, served):
    page.goto(f"{served.url}/docs")
    expect(page.get_by_text("Create Speech")).to_be_visible()
