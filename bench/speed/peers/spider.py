"""A spider in the form of Scrapy's tutorial. It has no JOBDIR, so it keeps no state on disk."""

import scrapy


class ShopSpider(scrapy.Spider):
    name = "shop"
    custom_settings = {"LOG_LEVEL": "INFO", "TELNETCONSOLE_ENABLED": False, "DOWNLOAD_DELAY": 0}

    def __init__(self, url, **kwargs):
        super().__init__(**kwargs)
        self.start_urls = [url]

    def parse(self, response):
        if "/item/" in response.url:
            yield {
                "sku": response.css("article::attr(data-sku)").get(),
                "title": response.css("h1::text").get(),
                "price": float(response.css(".price::text").get()[1:]),
                "tags": response.css(".tags li::text").getall(),
            }
        yield from response.follow_all(css='a[href]:not([href^="tel:"])', callback=self.parse)
