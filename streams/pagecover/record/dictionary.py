"""What rows have in common, so that each can be compressed by itself.

Stored rows cannot be read without these very bytes. To change them, raise `rows.FORMAT`.
"""

_PHRASES = (
    # Words and addresses.
    " about after all also and are been best but can for from has have here how into its make more"
    " new not one our out over said that the their they this was what when which will with you your"
    " Learn Free Shipping recipe easy information online available. The "
    "https://cdn.https://static.https://media.https://images.https://i0.wp.com/.co.uk/.de/.org/"
    "https://www.youtube.com/embed/https://i.ytimg.com/vi//cdn/shop/files//sites/default/files/"
    "/assets/images//news/article/products/blog/-scaled.jpeg.webp.svg.html?width=1200&quality="
    '/apple-touch-icon.png"/favicon.ico"/logo.png"-180x180.png"cropped-'
    # Failures and retries.
    '"state":"not-searched""state":"unsettled""given_up":["needs_page":true,"decided":true},'
    '"pin":{"url":"announced":{"due_ms":"again_ms":"forgotten":true,"blocked":true,"change":"gone"'
    '"retry":{"at_ms":1,"host":"","waiting":true,"complete":false,"failures":[{"reason":"status-5xx'
    '","detail":"status 503","kind":"temporary","kind":"refusal","retry_after_ms":"delay_ms":60000,'
    '"temporary_failures":1},"refusals":1},"not tried yet"]]},"cause":{"reason":"host-busy",'
    '"detail":"the host has a long queue","kind":"waiting","the host is slow"'
    '"cause":{"reason":"too-small","detail":"x is under 200x200","url":"https://","host":"",'
    '"site":"www.","at_ms":1"withheld":["https://"]},"cause":{"reason":"site-image","detail":'
    '"other pages of the site have this picture too","image_error":"image_retry_ms":1'
    # Reasons.
    '"rejected":[""it is unlikely to be the page\'s own picture"],"declared, but may be the '
    'site\'s","several signs that it is the site\'s","its name says logo","its name says default",'
    '"links to another page","outside the story","before the headline","prose before it",'
    '"pictures before it","follows a picture","among other stories","in a card","next in line",'
    '"marked as the product or dish","marked as the lead","a post\'s featured image","in a figure",'
    '"alt is like the title","loaded first","just above the headline","first in the story",'
    '"a JPEG","first in microdata","first in twitter:image","declared with a name like the title",'
    # A whole row, with its commonest values.
    '{"url":"https://www.","visit":{"fetched_ms":1,"event_hash":"","content_type":"text/html",'
    '"final_url":"https://www.","validators":{"etag":"W/\\"","last_modified":"Mon, 01 Jan 20 GMT"},'
    '"sitemap":{"lastmod":"20","changefreq":"daily"},"query":"","metadata":{"":""},"pace":[1.0]},'
    '"page":{"source_hash":"","text_hash":"","text_size":1,"title_hash":"","fields":{"title":"",'
    '"description":".","canonical_url":"https://www./","language":"en-US","site_name":"",'
    '"author":"","published_at":"202T00:00:00Z","modified_at":"202Z","excerpt":".",'
    '"icon_url":"https://www.","video_url":"https://www.","site_image_url":"https://www."},'
    '"robots":["index","follow","max-image-preview:large","max-snippet:-1",'
    '"max-video-preview:-1"],"reader_version":3},"image":{"state":"settled","stored":{"image":'
    '{"url":"https://www..com/wp-content/uploads/202.jpg","width":1200,"height":630,"alt":null,'
    '"source":"og:image","score":0.999,"renditions":[{"name":"thumbnail","key":"pagecover/.jpg",'
    '"url":"https://","width":600,"height":400,"content_type":"image/jpeg","bytes":1}],'
    '"thumbhash":"","color":"#"},"fields":{"crawler.featured-image-url":"https://"},"digest":"",'
    '"rendition_key":"","store_id":""},"basis":{"ranking_key":"","candidates_hash":"",'
    '"checked_ms":1,"considered":[[".jpg",1.0,["first in og:image","declared and shown as the '
    'lead","first in json-ld","declared for sharing"],[],"chosen"],[".jpg",0.1,[],[],"outranked"]]}'
    ',"candidates":[{"urls":["https://"],"source":"img","score":0.1,"alt":"","lead":true}]},'
    '"traits":{"images":[""],"description":"","suffix":"","withheld":[""]},"revision":1,'
    '"change":"new","change":"updated","change":"unchanged","unchanged_since_ms":1,"next_due_ms":1'
)

DICTIONARY = _PHRASES.encode()
