"""The table in the browser and the bot API. `skat_env.web.app.create_app` builds the server."""
