package dev.kernelveil.cli;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Uses the report in Chromium. */
class AuditHtmlTest {
    @AutoClose
    private static Playwright playwright;

    private static Browser browser;

    @TempDir
    Path folder;

    private final List<String> complaints = new ArrayList<>();

    @BeforeAll
    static void startBrowser() {
        String chromium = Tools.once("chromium_command");
        playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        browser = playwright.chromium().launch(new BrowserType.LaunchOptions().setExecutablePath(Path.of(chromium)));
    }

    @AfterEach
    void nothingFailedAndNothingElseWasLoaded() {
        assertThat(complaints).isEmpty();
    }

    private Path reportOn(Path input) throws IOException {
        return Files.writeString(
                folder.resolve("audit.html"),
                kernelveil("audit", input, "--format", "html").succeeded().out());
    }

    private Page open(Path report) {
        Page page = browser.newPage();
        page.onPageError(complaints::add);
        page.onConsoleMessage(message -> complaints.add(message.text()));
        page.onRequest(request -> {
            if (!request.url().equals(report.toUri().toString())) {
                complaints.add("requested " + request.url());
            }
        });
        page.navigate(report.toUri().toString());
        return page;
    }

    @Test
    void showsFindingsEvidenceCoverageAndGraphs() throws IOException {
        Page page = open(reportOn(AuditSamples.get("planted.fatbin")));
        page.getByText("licence::stream_key (16 bytes").click();
        assertThat(page.locator("details[open] pre")).hasText("c5 61 3a 8f e0 94 7d 2b 97 4a c6 d1 f2 b3 08 5e");
        assertThat(page.locator("details[open]")).containsText("used by licence::decrypt_header(unsigned int *)");
        assertThat(page.locator("#coverage td.sass")).hasCount(4);
        assertThat(page.locator("#coverage td.none")).hasCount(10);

        page.fill("#search", "DECRYPT int)");
        assertThat(page.locator("#matches")).hasText("1 of 10 kernels");
        assertThat(page.locator("#kernels tbody tr")).containsText("cubin 75 90 120, ptx 75");
        page.click("#kernels button");
        assertThat(page.locator("#graph-summary")).containsText("From its sm_75 ptx");
        assertThat(page.locator("#drawing .edge.back")).not().hasCount(0);
        page.keyboard().press("Escape");
        assertThat(page.locator("#graph")).isHidden();
    }

    @Test
    void namesStayText() throws IOException {
        Page page = open(reportOn(AuditReportsTest.hostileArchive(folder)));
        page.getByText("ready to disassemble").click();
        assertThat(page.locator("details[open]"))
                .containsText(
                        "</script><img src=x onerror=alert(1)>{{data}}[a](b){0}\\u001b[2J\\u000d\\u000a\\u009b\\u202e");
        page.fill("#search", "[31m");
        page.click("#kernels button");
        assertThat(page.locator("#graph-name")).containsText("<b>\\u001b[31m</b>'\"");
        assertThat(page.locator("#graph-summary")).containsText("From its sm_90 cubin");
        assertThat(page.locator("img, #kernels b, #graph b")).hasCount(0);
    }

    @Test
    void staysQuickWithTwentyThousandKernels() throws IOException {
        List<String> kernels = IntStream.range(0, 20_000)
                .mapToObj(i -> "_ZN7imaging4blurILi" + i + "EEEvv")
                .toList();
        Page page = open(reportOn(Files.writeString(folder.resolve("many.ptx"), AuditSamples.ptx("sm_90", kernels))));
        assertThat(page.locator("#matches")).hasText("20,000 of 20,000 kernels");
        assertThat(page.locator("*").count()).isLessThan(2000);
        assertThat((Number) page.evaluate("performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd"))
                .matches(milliseconds -> milliseconds.doubleValue() < 3000, "loads within 3 s");

        Number search = (Number) page.evaluate("""
                () => {
                  const start = performance.now(), box = document.getElementById("search");
                  box.value = "blur<(int)1999";
                  box.dispatchEvent(new Event("input"));
                  return document.body.offsetHeight && performance.now() - start;
                }""");
        assertThat(search.doubleValue()).isLessThan(500);
        assertThat(page.locator("#kernels tbody tr")).hasCount(11);
        page.locator("#kernels button").last().click();
        assertThat(page.locator("#graph-name")).hasText("void imaging::blur<(int)19999>()");
        assertThat(page.locator("#graph-summary")).containsText("3 blocks, 1 jump back");

        page.keyboard().press("Escape");
        page.fill("#search", "");
        page.click("#more-kernels button");
        assertThat(page.locator("#kernels tbody tr")).hasCount(200);
    }
}
