import gzip
import random
import unittest
import zlib
from urllib.parse import parse_qsl, urlsplit

from toolbay import Error, Plugin, http
from toolbay._runtime.chunks import ChunkDecoder, encode_chunk
from toolbay.testing import Client


class HttpTest(unittest.TestCase):
    def setUp(self):
        self.sent = []
        self.responses = []
        Client(Plugin()).host.server = self.serve

    def serve(self, request):
        self.sent.append(request)
        if self.responses:
            return self.responses.pop(0)
        return http.Response(200, b"[1]", {"ETag": "a"})

    def test_a_url_is_encoded_once(self):
        http.get("https://a.example/é/a%20b?x=1#part", params={"q": ["a b", "&"]})
        self.assertEqual(self.sent[0].url, "https://a.example/%C3%A9/a%20b?x=1&q=a+b&q=%26")

    def test_json_is_sent_and_read(self):
        response = http.post("https://a.example", json={"a": "é"})
        headers = {"content-type": "application/json", "content-length": "10"}
        self.assertEqual((self.sent[0].headers, self.sent[0].body), (headers, '{"a":"é"}'.encode()))
        self.assertEqual((response.json(into=set[int]), response.headers), ({1}, {"etag": "a"}))

    def test_text_follows_a_charset_that_exists(self):
        for charset, text in [('"ISO-8859-1"', "é"), ("unheard-of", "\ufffd")]:
            headers = {"content-type": f"text/plain; charset={charset}"}
            self.assertEqual(http.Response(200, b"\xe9", headers).text, text)

    def test_a_bad_status_raises_on_request(self):
        self.assertRaisesRegex(Error, "404: gone", http.Response(404, b"gone").raise_for_status)

    def test_a_bad_request_is_not_sent(self):
        self.assertRaisesRegex(Error, "not a valid HTTP request", http.get, "a.example/path")
        self.assertRaisesRegex(TypeError, "'data'", http.post, "https://a.example", data="")
        self.assertEqual(self.sent, [])

    def test_each_method_has_a_function(self):
        for send in (http.get, http.head, http.post, http.put, http.patch, http.delete):
            send("https://a.example")
            self.assertEqual(self.sent[-1].method, send.__name__.upper())

    def test_parameters_arrive_unchanged_but_for_none(self):
        generator = random.Random(1)

        def text():
            return "".join(generator.choices("a +&=%#?/é\n", k=generator.randrange(4)))

        def value():
            return generator.choice([None, text()])

        for _ in range(300):
            lists = {f"k{text()}": [value() for _ in range(generator.randrange(3))] for _ in "abc"}
            fields = {name: items[0] if len(items) == 1 else items for name, items in lists.items()}
            http.post("https://a.example?", params=fields, form=fields, headers={"X-A": None})
            request = self.sent[-1]
            expected = [
                (k, item) for k, items in lists.items() for item in items if item is not None
            ]
            for encoded in (urlsplit(request.url).query, request.body.decode()):
                self.assertEqual(parse_qsl(encoded, keep_blank_values=True), expected)
            self.assertNotIn("x-a", request.headers)

    def redirect(self, status, location, method="GET", **options):
        self.responses = [http.Response(status, headers={"Location": location})]
        return http.request(method, "https://a.example/b/c", **options)

    def test_a_redirect_keeps_or_drops_the_method_and_body_as_in_a_browser(self):
        for status, method, expected in [
            (301, "POST", "GET"),
            (302, "POST", "GET"),
            (302, "PUT", "PUT"),
            (303, "PUT", "GET"),
            (303, "HEAD", "HEAD"),
            (307, "POST", "POST"),
            (308, "POST", "POST"),
        ]:
            with self.subTest(status=status, method=method):
                response = self.redirect(status, "../é#part", method, json=1)
                self.assertEqual(response.url, "https://a.example/%C3%A9")
                last = self.sent[-1]
                is_kept = expected != "GET"
                self.assertEqual((last.method, last.body), (expected, b"1" if is_kept else b""))
                self.assertEqual("content-type" in last.headers, is_kept)

    def test_credentials_stay_with_their_origin(self):
        headers = {"authorization": "a", "cookie": "b", "x-other": "c"}
        for location, kept in [
            ("https://A.example:443/", headers),
            ("http://a.example/", {"x-other": "c"}),
            ("//bücher.example/", {"x-other": "c"}),
        ]:
            self.redirect(302, location, headers=headers)
            self.assertEqual(self.sent[-1].headers, kept)
        self.assertEqual(self.sent[-1].url, "https://xn--bcher-kva.example/")

    def test_a_redirect_can_be_declined_and_a_bad_one_is_an_error(self):
        self.assertEqual(self.redirect(302, "/", follow_redirects=False).status, 302)
        self.assertRaisesRegex(Error, "not an HTTP URL", self.redirect, 302, "file:///a")
        self.responses = [http.Response(302, headers={"Location": "/"})] * 21
        self.assertRaisesRegex(Error, "more than 20", http.get, "https://a.example")

    def encoded(self, coding, body, **options):
        self.responses = [http.Response(200, body, {"Content-Encoding": coding})]
        return http.get("https://a.example", **options)

    def test_compression_is_undone(self):
        for coding, body in [
            ("GZIP", gzip.compress(b"te") + gzip.compress(b"xt")),
            ("deflate", zlib.compress(b"text")),
            ("deflate", zlib.compress(b"text", wbits=-15)),
            ("deflate, gzip", gzip.compress(zlib.compress(b"text"))),
        ]:
            self.assertEqual(self.encoded(coding, body), http.Response(200, b"text"))
        with self.assertRaisesRegex(Error, "not valid gzip: it is cut short"):
            self.encoded("gzip", gzip.compress(b"text")[:-1])

    def test_a_coding_that_is_unknown_or_that_the_author_asked_for_is_left(self):
        self.assertEqual(self.encoded("br", b"as sent").headers, {"content-encoding": "br"})
        body = gzip.compress(b"text")
        self.assertEqual(self.encoded("gzip", body, headers={"Accept-Encoding": "gzip"}).body, body)


class ChunksTest(unittest.TestCase):
    def test_a_body_is_decoded_wherever_it_is_split(self):
        generator = random.Random(2)
        for _ in range(500):
            sizes = [generator.randrange(1, 40) for _ in range(generator.randrange(5))]
            parts = [bytes(generator.choices(b"0a;\r\n", k=size)) for size in sizes]
            wire = b"".join(map(encode_chunk, [*parts, b""]))
            cuts = sorted(generator.choices(range(len(wire)), k=8))
            decoder = ChunkDecoder()
            fed = [decoder.feed(wire[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
            self.assertEqual(b"".join(fed), b"".join(parts))
