import unittest

from toolbay import Error, Plugin, http
from toolbay.testing import Client


class HttpTest(unittest.TestCase):
    def setUp(self):
        self.sent = []
        Client(Plugin()).host.server = self.serve

    def serve(self, request):
        self.sent.append(request)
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
